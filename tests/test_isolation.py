"""The tests' own precaution: they must never see or change the user's files."""

import platformdirs


def test_the_users_folders_are_out_of_reach(tmp_path):
    for folder in ("data", "config", "music"):
        assert getattr(platformdirs, f"user_{folder}_path")().is_relative_to(tmp_path)
