description: One task for each way of grading that needs no judge.
trials: 1

versions:
  reference: { model: scripted/solution }

defaults:
  fixtures:
    orders: fixtures/orders.json
