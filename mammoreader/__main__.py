from mammoreader.cli.main import main

raise SystemExit(main())
