# Noctule's firmware starts here. `noctule flash` replaces this file.
from noctule_fw.board.run import run

run()
