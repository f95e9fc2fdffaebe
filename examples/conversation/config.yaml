# The scripted model plays each task's solution, so this suite runs with no key.
# To try a real model: passk run examples/conversation -m PROVIDER/MODEL
name: conversation
versions:
  scripted: { model: scripted/solution }
