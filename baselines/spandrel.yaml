title: spandrel
licence: That of the architecture in the file. Restormer's and MPRNet's, among others, are non-commercial.
links:
  - https://github.com/chaiNNer-org/spandrel
status: Pass --weights FILE, a checkpoint of any restoration network that spandrel recognises and that keeps the size.
compared: false
needs: {spandrel_extra_arches: pip install --no-deps spandrel spandrel_extra_arches einops}
tiling: {tile: 384, whole_pixels: 1100000}
