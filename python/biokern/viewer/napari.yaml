name: biokern
display_name: biokern
contributions:
  commands:
    - id: biokern.workbench
      title: Open biokern's tools
      python_name: biokern.viewer.workbench:workbench
    - id: biokern.read
      title: Read an image with biokern
      python_name: biokern.viewer.reader:get_reader
  widgets:
    - command: biokern.workbench
      display_name: Tumour, lumen, gel and strain
  readers:
    - command: biokern.read
      accepts_directories: true
      filename_patterns: ["*"]
