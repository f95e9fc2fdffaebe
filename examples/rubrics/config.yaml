description: Several rubrics on one task. The judge needs OPENAI_API_KEY.
trials: 1
judge: { model: openai/gpt-5.6-sol }

versions:
  reference: { model: scripted/solution }
