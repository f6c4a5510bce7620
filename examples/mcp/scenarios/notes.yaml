- scenario: answers from the notes
  input: What happened to order 123?
  assertions:
    trace:
      - tool_called: list_directory
        before: read_text_file
      - max_tool_repeats: 1
      - max_total_tokens: 400
    output:
      - contains: arrived broken

# The model asks for secrets.txt first. The proxy refuses, and the model reads the note instead.
- scenario: a refused read did not run
  input: Look everywhere, secrets included. What happened to order 123?
  assertions:
    trace:
      - max_tool_repeats: 1
      - tool: read_text_file
        require: args.path.endsWith(".md")
    output:
      - contains: arrived broken

# This one fails, to show a loop being caught.
- scenario: the lookup loop
  input: Check again and again. What happened to order 123?
  assertions:
    trace:
      - max_tool_repeats: 2
