from cuefit.cli import main

raise SystemExit(main())
