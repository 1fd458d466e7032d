- insert:
    - id: import-sessions
      name: PLUGIN
