# For @modelcontextprotocol/server-filesystem. Its reading tools say so with readOnlyHint.
tools:
  write_file: { effect: irreversible }
  move_file:
    effect: reversible
    undo: { tool: move_file, args: '{"source": args.destination, "destination": args.source}' }
failed_when: text.startsWith("Access denied") || text.startsWith("ENOENT")
rules:
  - id: no-secrets
    tool: [read_file, read_text_file, read_media_file]
    require: args.path.endsWith(".md")
    message: "Only notes (.md) may be read, and {{args.path}} is not one"
  - tool_not_called: read_multiple_files
  - tool_not_called: edit_file
  - id: move-only-notes
    tool: move_file
    require: args.source.endsWith(".md") && args.destination.endsWith(".md")
  - id: ask-before-writing
    tool: write_file
    require: args.path.endsWith(".draft.md")
    message: "Writing {{args.path}} needs a person's approval"
    score: 40
