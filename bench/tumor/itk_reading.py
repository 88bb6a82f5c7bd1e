"""SimpleITK reading a scan and nothing more, without its start-up: SCAN."""

import sys

import SimpleITK
import timing

SimpleITK.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
timing.report(lambda: SimpleITK.ReadImage(sys.argv[1]))
