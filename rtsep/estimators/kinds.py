"""The estimators that a preset may list. The file format and the engine both read this."""

from rtsep.estimators.auxiva import Auxiva
from rtsep.estimators.base import Estimator
from rtsep.estimators.duet import Duet
from rtsep.estimators.gru.estimator import GruNetwork
from rtsep.estimators.nmf.estimator import Nmf

KINDS: tuple[type[Estimator], ...] = (Nmf, GruNetwork, Duet, Auxiva)
