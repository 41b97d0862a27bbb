"""The table of collections: which files go to which folder, and how."""

import re
from pathlib import Path
from typing import NamedTuple

from . import origins as o
from .debian import AUDIO_SUFFIXES
from .drums import grooves
from .recipes import Recipe, chained, excerpts, recordings, talkers, tracks, typing, whole
from .solos import solos
from .songs import arrangements


class Source(NamedTuple):
    folder: str
    origin: o.Origin
    pattern: str  # Searched for in each file's path within the origin.
    recipe: Recipe
    suffixes: frozenset[str] = AUDIO_SUFFIXES

    def files(self, corpus: Path, cache: Path) -> list[Path]:
        return [
            path
            for root in self.origin.roots(corpus, cache)
            for path in sorted(root.rglob("*"))
            if path.suffix in self.suffixes
            and re.search(self.pattern, path.relative_to(root).as_posix())
            and not path.is_symlink()  # A link repeats a file or leads to another package.
        ]


def noises(prefix: str, origin: o.Origin, **kinds: str) -> list[Source]:
    return [
        Source(f"noise/{prefix}-{kind.replace('_', '-')}", origin, pattern, chained)
        for kind, pattern in kinds.items()
    ]


def corpus_noises(folder: str, origin: o.Origin, kinds: str) -> list[Source]:
    return noises(folder, origin, **{kind: f"noise/{folder}/{kind}[./]" for kind in kinds.split()})


def recorded_noises(folder: str, origin: o.Origin, kinds: str, but: str = "$^") -> list[Source]:
    """A collection for each kind, and in it a file for each recording."""
    return [
        Source(f"noise/{folder}-{kind}", origin, f"noise/{folder}/{kind}/(?!{but})", recordings)
        for kind in kinds.split()
    ]


_CRIES = "laughter|man-yelling|rebel-yell|scream"

INSTRUMENTS = [
    Source("instruments/bainter", o.BAINTER, "instruments/bainter/", whole),
    Source("instruments/berklee", o.BERKLEE, "instruments/berklee/", whole),
    Source("instruments/discord", o.DISCORD_BANK, "instruments/sfz-gm/", whole),
    Source("instruments/keyboardia", o.KEYBOARDIA, "instruments/keyboardia/", whole),
    Source("instruments/saxophones", o.MTG_SAXOPHONES, "instruments/mtg-sax/", whole),
    Source("instruments/versilian", o.VERSILIAN, "instruments/vsco-vcsl/", whole),
    Source(
        "solos", o.SOUNDFONTS, "FluidR3_GM|MuseScore_General", solos, frozenset({".sf2", ".sf3"})
    ),
]

ACOUSTICS = [
    Source("rooms/openair", o.OPENAIR, r"rooms/\w+\.flac", whole),
    Source("rooms/conner", o.CONNER, "rooms/conner/", whole),
    Source("microphones/micirp", o.MICIRP, "rooms/microphones/", whole),
    Source("microphones/loudspeakers", o.CONNER, "rooms/loudspeakers/", whole),
]

MUSIC = [
    Source("songs", o.MIDI, "", arrangements, frozenset({".mid", ".sf2", ".sf3"})),
    # circAfrique has hand drums only, which play none of a kit's parts.
    Source("drums/hydrogen", o.HYDROGEN, "drumkits/(?!circAfrique)", grooves, frozenset({".xml"})),
    # Not the Amen break, which comes from a commercial record.
    Source("drums/sonic-pi", o.SONIC_PI, "loop_(breakbeat|perc|safari|tabla)", whole),
    Source("drums/lmms", o.LMMS, "beats/(break|909|house|jungle|electro)", chained),
    Source("drums/scratch", o.SCRATCH, "Loops/Drum|Percussion/(?!Gong)", chained),
    Source("bass/lmms", o.LMMS, "basses/bass|bassloops/|bassslap", chained),
    Source("bass/sonic-pi", o.SONIC_PI, "/bass_(?!voxy)", chained),
    Source("other/fretsonfire", o.FRETS_ON_FIRE, r"guitar\.ogg", tracks),
    Source("other/lmms", o.LMMS, "instruments/(?!bass)|latin/|stringsnpads/.*string", chained),
    Source("other/scratch", o.SCRATCH, "Instruments/|GuitarChords", chained),
    Source("other/sonic-pi", o.SONIC_PI, "guit_|ambi_piano", chained),
    Source("music/fretsonfire", o.FRETS_ON_FIRE, r"sectoid/.*song\.ogg", tracks),
    Source("music/0ad", o.ZERO_AD, "audio/music/", excerpts),
    Source("music/hyperrogue", o.HYPERROGUE, "/music/", excerpts),
    Source("music/lincity", o.LINCITY, "/music/", excerpts),
    Source("music/redeclipse", o.RED_ECLIPSE, "/music/", excerpts),
    Source("music/supertuxkart", o.SUPERTUXKART, r"/music/(?!Boom|.*_f(ast)?\.)", excerpts),
    Source("music/widelands", o.WIDELANDS, "/music/", excerpts),
    Source("music/xmoto", o.XMOTO, "Musics/", excerpts),
    Source("singing/pjs", o.PJS, "singing/pjs/", whole),
    Source("singing/scratch", o.SCRATCH, "Vocals/(?!BeatBox)", chained),
    Source("singing/bainter", o.BAINTER, "singing/bainter/", whole),
    Source("singing/berklee", o.BERKLEE, "singing/berklee/", whole),
    Source("singing/karoryfer", o.KARORYFER, "singing/karoryfer/", whole),
    Source("singing/everything-is-free", o.EVERYTHING_IS_FREE, r"songs/.*/vocals\.", tracks),
    Source("drums/everything-is-free", o.EVERYTHING_IS_FREE, r"songs/.*/drums\.", tracks),
    Source("music/everything-is-free", o.EVERYTHING_IS_FREE, r"songs/.*/other\.", tracks),
]

# The patterns name what to take, so that files of speech, cries and announcements stay out.
NOISE = [
    *recorded_noises(
        "esc50",
        o.ESC50,
        "airplane breathing brushing-teeth can-opening car-horn cat chirping-birds church-bells "
        "clapping clock-alarm coughing cow crickets crow door-knock door-wood-creaks "
        "drinking-sipping engine fireworks footsteps frog glass-breaking hand-saw hen "
        "insects-flying keyboard-typing mouse-click pig pouring-water sheep siren snoring "
        "thunderstorm toilet-flush train vacuum-cleaner washing-machine water-drops wind",
    ),
    *recorded_noises(
        "berklee",
        o.BERKLEE,
        "animals bells bins crowd doors footsteps furniture human kitchen machines metal "
        "paper-plastic small-objects tools vehicles water",
        but=f"{_CRIES}|laughing|cheers|children",
    ),
    Source("noise/antum", o.ANTUM, "noise/antum/(?!vomit)", recordings),
    Source("noise/cc-sounds", o.CC_SOUNDS, "noise/cc-sounds/", recordings),
    Source("noise/keyboards", o.KBSIM, "noise/keyboards/", recordings),
    Source("noise/yellowstone", o.YELLOWSTONE, "noise/yellowstone/", recordings),
    *recorded_noises(
        "esc10",
        o.ESC10,
        "baby-cry chainsaw clock-tick dog-bark fire-crackling helicopter person-sneeze rain "
        "rooster sea-waves",
    ),
    *corpus_noises(
        "ambientsounds",
        o.AMBIENT_SOUNDS,
        "fireplace forest-rain heavy-rain stream thunderstorm wind",
    ),
    *corpus_noises(
        "blanket",
        o.BLANKET,
        "birds boat city coffee-shop fireplace rain storm summer-night train waves wind",
    ),
    *corpus_noises("freesound-extra", o.FREESOUND, "construction farm leaves owls"),
    *corpus_noises("speech-commands", o.SPEECH_COMMANDS, "doing-the-dishes"),
    Source("noise/typing", o.BUCKLESPRING, "", typing),
    *noises(
        "0ad",
        o.ZERO_AD,
        animals="fauna/animal/",
        countryside="ambient/dayscape/",
        fire="attack/fire/",
        footsteps="singlesteps/|/movement/",
        gathering="resource/(farming|foraging|gathering)/",
        impacts="attack/(destruction|siege|weapon)/|actor/(gate|ship)/",
        tools="resource/(construction|lumbering|mining)/",
        village="ambient/building/",
        water="ambient/water/",
        weather="ambient/weather/",
    ),
    *noises(
        "flare",
        o.FLARE,
        outdoors="soundfx/environment/(?!teleporter)|wind_ambient",
        footsteps="soundfx/steps/",
    ),
    *noises(
        "flightgear",
        o.FLIGHTGEAR,
        cabin="Sounds/(avionics|door|fan|flaps|glove|gyro|keys|lever|rain|rattle|trim|window)",
        engines="Sounds/(R-1535|cranking|eng|exhaust|p51d|prop|starter|wasp)",
        rolling="Sounds/(rumble|tires|water|wave|wind)",
        turbines="Sounds/(blade|helicopter|jet|rotor|turb|whine)",
    ),
    *noises(
        "lincity",
        o.LINCITY,
        crowds="sounds/(Market|Sports)",
        industry="sounds/(Blacksmith|CoalMine|Industry|Mill|OreMine|Pottery|Raze|Recycle)",
        outdoors="sounds/(Farm|Green|Harbor|OrganicFarm|Parkland|Water)",
        power="sounds/(Power|Substation|WindMill)",
        traffic="sounds/(DirtTrack|FireStation|RailTrain|Trafic)",
    ),
    *noises("megaglest", o.MEGAGLEST, outdoors="tilesets/.*/sounds/(?!good_morning|hell)"),
    *noises(
        "minetest",
        o.MINETEST,
        handling="mods/(default/sounds/default_|doors|xpanes|carts)",
        elements="mods/(env_sounds|fire|tnt)",
    ),
    *noises(
        "redeclipse",
        o.RED_ECLIPSE,
        machines="ambience/(morph/)?(critical|distant_cars|door|electro|hum|machine|pneum|vapour)",
        outdoors="ambience/(cavedrip|creek|cycadas|fire|forest|lava|night|river|water)",
        weather="ambience/.*(wind|rain|storm)",
    ),
    *noises(
        "scratch",
        o.SCRATCH,
        animals="Sounds/Animal/",
        electronic="Sounds/Electronic/",
        household="Sounds/Effects/|Human/(Cough|FingerSnap|Footsteps|Slurp)|HandClap",
    ),
    *noises(
        "sonic-pi",
        o.SONIC_PI,
        ambience="ambi_(?!choir|piano)|vinyl_hiss|3d_printer",
        gadgets="/(elec_|glitch_perc|mehackit_phone|perc_)",
    ),
    *noises(
        "supertuxkart",
        o.SUPERTUXKART,
        engines="sfx/(airplane|car_|engine|horn|machine|skid|spaceship|static)|steamLocomotive",
        outdoors="sfx/(exotic|fireworks|rain|river|splash|thunder|waterfall|wooden)",
        restaurant="sfx/lenautile_restaurant",
    ),
    *noises(
        "tuxpaint",
        o.TUXPAINT,
        animals=r"stamps/animals/(?!.*_desc)",
        household=r"stamps/(household|naturalforces|vehicles|seasonal/newyears)/(?!.*_desc)",
    ),
    *noises(
        "ufoai",
        o.UFOAI,
        city="ambience/(city|sand-city|ufo_night|cricket|arctic|thunder)",
        fire_and_water="ambience/(fire|smallfire|water|steam|sparks)",
        footsteps="sound/(footsteps|doors)/",
        hums="ambience/(droning|hum|lights|tv_static|alien-ventilation)",
        machines="ambience/(.*machine|.*engine|alien-generator|minepump|wind_turbine)",
        weapons="sound/(weapons|impact)/",
    ),
    *noises(
        "wesnoth",
        o.WESNOTH,
        impacts="core/sounds/(axe|bow|cave-in|club|crossbow|flail|gold|knife|mace|open|spear|sword)",
        outdoors="sounds/ambient/(?!wardrums)",
    ),
    *noises(
        "widelands",
        o.WIDELANDS,
        animals="sound/(animals|farm)/",
        workshops="sound/(atlanteans|hammering|metal|mill|sawmill|smiths|stonecutting|woodcutting)/",
    ),
]

SPEECH = [
    Source("cries/esc50", o.ESC50, "noise/esc50/laughing/", recordings),
    Source("cries/berklee", o.BERKLEE, f"noise/berklee/human/({_CRIES})", recordings),
    Source("speech/children", o.SPEECHOCEAN, "speech/children/", whole),
    Source("speech/commonvoice", o.COMMON_VOICE, "speech/commonvoice/", whole),
    Source("speech/gcompris", o.GCOMPRIS, "speech/gcompris/", whole),
    Source("speech/librispeech", o.LIBRISPEECH, "speech/librispeech/", talkers(r"(\w+)\.opus$")),
    # Too noisy to be `speech`'s truth, but more voices to tell apart.
    Source("talkers/librispeech", o.LIBRISPEECH, "librispeech/", talkers(r"(\w+)\.opus$", False)),
    Source("speech/kerstin", o.KERSTIN, "speech/kerstin/", talkers(r"(\w+)\.opus$")),
    # Only the two fish, m and v, who speak most lines: the other parts often carry effects.
    Source("speech/fillets", o.FILLETS, "sound/", talkers(r"/(cs|nl)/\w+-([mv])-[^/]*$")),
    Source("speech/klettres", o.KLETTRES, "", talkers(r"/klettres/(\w+)/(?:alpha|syllab)/")),
    Source("speech/ktuberling", o.KTUBERLING, "", talkers(r"/sounds/(\w+)/[^/]*$")),
    Source("speech/tuxpaint", o.TUXPAINT, "", talkers(r"_(desc\w*)\.\w+$")),
    Source(
        "speech/asterisk",
        o.ASTERISK,
        "^(?!.*(silence/|beep|tone|monkeys|confbridge-(join|leave)))",
        talkers(r"/sounds/(\w\w_\w\w_[fm])_"),
    ),
    Source("speech/festvox", o.FESTVOX_RU, "/wav/", talkers(r"/(msu_ru_nsh)_clunits/")),
]

SOURCES = [*ACOUSTICS, *INSTRUMENTS, *MUSIC, *NOISE, *SPEECH]
