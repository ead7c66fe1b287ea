"""The games. Importing this registers each as `tomarena/NAME-v0` with PettingZoo and Gymnasium."""

from tomarena.interop.registration import register_games

register_games()
