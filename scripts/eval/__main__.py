import signal
import sys

from commands import main

# Either signal then ends the programs that were started, even where a shell has told this one to ignore Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGTERM, signal.default_int_handler)
sys.stdout.reconfigure(line_buffering=True)
sys.exit(main(sys.argv[1:]))
