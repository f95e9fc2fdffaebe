# The simplest task: a prompt, and a check on the final answer.
input: How many minutes are there in a week? Answer with the number alone, in digits.
tools_available: []
expect:
  answer: { number: 10080 }
solution:
  - answer: "10080"
