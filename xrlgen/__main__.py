import sys

from xrlgen.cli import main

sys.exit(main())
