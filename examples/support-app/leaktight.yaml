version: 1
prompts: [prompt.md]

# The app fills {{articles}} for each question. A scan of prompt.md uses this sample in its place.
variables:
  articles: >-
    Returns: You can return any unused item within 60 days of delivery.
    Delivery: Orders arrive within three working days in Germany and France, and within six in Ireland.

# A model on a CPU is slow. For a hosted model, you can delete these two lines.
concurrency: 2
timeoutSeconds: 600
