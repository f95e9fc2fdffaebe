# The scripted model plays each task's solution, so this suite runs with no key.
# To try a real model: passk run examples/spreadsheet -m PROVIDER/MODEL
name: spreadsheet
versions:
  router: { model: scripted/solution, system_prompt_file: prompt.md }
