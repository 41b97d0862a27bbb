"""Figures as the window writes them."""


def clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def decibels(value_db: float) -> str:
    return f"{value_db:+.1f}".replace("-", "−") if round(value_db, 1) else "0.0"


def hertz(hz: int) -> str:
    return f"{hz // 1000} kHz" if hz >= 1000 else f"{hz} Hz"
