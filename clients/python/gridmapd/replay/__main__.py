import sys

from gridmapd.replay.command import main

sys.exit(main())
