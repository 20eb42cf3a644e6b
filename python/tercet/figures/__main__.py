"""What `tercet plot` runs, with the bundle's folder and the folder for the figures."""

import sys

from . import draw

for file in draw(sys.argv[1]).save(sys.argv[2]):
    sys.stdout.buffer.write(bytes(file) + b"\n")
