"""The estimators that a preset may list. The file format and the engine both read this."""

from rtsep.estimators.auxiva import Auxiva
from rtsep.estimators.base import Estimator
from rtsep.estimators.duet import Duet
from rtsep.estimators.gru.estimator import GruNetwork
from rtsep.estimators.lstm.estimator import LstmNetwork
from rtsep.estimators.nmf.estimator import Nmf
from rtsep.estimators.taught.estimator import TaughtNetwork

KINDS: tuple[type[Estimator], ...] = (LstmNetwork, TaughtNetwork, Nmf, GruNetwork, Duet, Auxiva)
