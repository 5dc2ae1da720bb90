title: SPAIR
citation: >-
  Purohit, Suin, Rajagopalan and Boddeti, "Spatially-Adaptive Image Restoration using Distortion-Guided
  Networks", ICCV 2021.
licence: Unconfirmed.
links:
  - https://github.com/human-analysis/spatially-adaptive-image-restoration
status: >-
  Only result images can be scored here. Its layers were never published, so a network built here would be a guess.
  No code, weights or images were found, and the link could not be read.
