# Files that are not images, known by their SHA-256. Keys are paths below the data folder.
biqi:
  title: BIQI's fitted models
  page: http://live.ece.utexas.edu/research/quality/biqi.zip
  source:
    url: https://github.com/dsoellinger/blind_image_quality_toolbox
    commit: 4d12c43c77bba538f684df0b62621e9350854c43
    paths: [+biqi]
  files:
    biqi/model_89: 0b71eca8d461c39144b198d602f1b69f7f671e0f107749ebeb067f43d91d510e
    biqi/model_89_blur: 97a2a40d4462ee1d0f03da1fff52af79c008b16d17adc6e3611a005c54dcd5a5
    biqi/model_89_ff: e9ce3c790a1b36de0adc52fe9f747bef44b4f3e472c1d71ccf6937e6f23efa3f
    biqi/model_89_jp2k: b8196767b73e414f02e2c442db746055c7c243f5cea0d062b781a7613a28891e
    biqi/model_89_wn: 6f8655b14d1be0975925ed8d65bf8c2c5bf22c9ac2b8bbd7ed433e44a10b96ad
    biqi/range2: 243134281c3499f2c44e8ca39229df836660d1efe7927ef2a3535742d27e1890
    biqi/range2_blur: 10b738d16bc78efdb598e186e5bf1270ae61f4074947617fad3c824e1cd47824
    biqi/range2_ff: 61c95e2976295f90045a4fe62e65635b39e093d9dfaaa77b063cc94a22ae7bf4
    biqi/range2_jp2k: c9bcb3a56160f2bf9a1193ddc81c1468f798dab103dd62f6f3b1d8a1ebe09ab2
    biqi/range2_wn: 4b08dad7ec03c77abf2c295e55c1d810002bd1d0b228ec53c5f1173f8a068363

prenet:
  title: PReNet's released weights
  page: https://github.com/csdwren/PReNet
  source:
    url: https://github.com/csdwren/PReNet
    commit: 6d908d1e3c7ff5c26fee624112297ad1c8603ca7
    paths: [logs/Rain100L/PReNet6, logs/Rain100H/PReNet6, logs/Rain1400/PReNet6]
  files:
    weights/prenet/Rain100H/net_latest.pth: 127c0098787c5272f1f8583f6c5202e7ef674f750cd145a1691912a6d9e96210
    weights/prenet/Rain100L/net_latest.pth: cb9b743bb33cf6e5c56ba45f8ade93add46266dea9fa582e1934dc5eed942333
    weights/prenet/Rain1400/net_latest.pth: d5744dc2e35d73187a3f34936b3413884d293277073ffb78b961a78e65337879

derainnet:
  title: DerainNet's released weights
  page: https://xueyangfu.github.io/projects/tip2017.html
  source:
    url: https://github.com/xueyangfu/xueyangfu.github.io
    commit: 5cd918be695654e2048ba3e7ed1b86e3b5474259
    paths: [paper/2017/tip]
  files:
    weights/derainnet/model.data-00000-of-00001: 6e1a0f3260102771d6c5e6b8801cf7cb6b2504f370ff72e32d13ffff62ae9262

ddn:
  title: DDN's released weights
  page: https://xueyangfu.github.io/projects/cvpr2017.html
  source:
    url: https://github.com/xueyangfu/xueyangfu.github.io
    commit: 5cd918be695654e2048ba3e7ed1b86e3b5474259
    paths: [paper/2017/cvpr]
  files:
    weights/ddn/model.data-00000-of-00001: 0a1b3fab590369026ff857cd9450e381d37e1beecc4a1457c275ce1355cec3df

umrl:
  title: UMRL's released weights
  page: https://github.com/rajeevyasarla/UMRL--using-Cycle-Spinning
  source:
    url: https://github.com/rajeevyasarla/UMRL--using-Cycle-Spinning
    commit: f64fd3f2d4f75339136bbc6ff3a705a72abe3e2a
    paths: [pre_trained]
  files:
    weights/umrl/Net_DIDMDN.pth: 7e985ef46c20ca261cd1a0503c2c038af397d01217069ed905e57cb22c29c6d7
    weights/umrl/Net_JORDER.pth: 4bde66db92364e14f4e33e13924f4f46df422638ddfa4f9f5879565aed47cae9
    weights/umrl/Net_Rain800.pth: 59f7dd2a608ea6c7313563bd0d262841b8923087fdec2348c7a0d556696d2e54

zero-dce:
  title: Zero-DCE's released weights
  page: https://github.com/Li-Chongyi/Zero-DCE
  source:
    url: https://github.com/Li-Chongyi/Zero-DCE
    commit: e0f4adc54d0f23348c4a9b84acc08fe8778d5bfd
    paths: [Zero-DCE_code/snapshots]
  files:
    weights/zero-dce/Epoch99.pth: a4395acb874f320375d9704997cef874eaaaaa26a1777ceb29a92b70f74c3612

fecnet:
  title: FECNet's released weights
  page: https://github.com/KevinJ-Huang/FECNet
  source:
    url: https://github.com/KevinJ-Huang/FECNet
    commit: fc5a9eb224c448d190919558cc87ea7b7447f7f4
    paths: [FastFourierLOL/pretrain]
  files:
    weights/fecnet/0_bestavg.pth: 3beed0ca4b6d883934bce04815762f8b059d4cdea10ff6d75a284224b26d753a

dehazenet:
  title: DehazeNet's released weights
  page: https://github.com/caibolun/DehazeNet
  source:
    url: https://github.com/caibolun/DehazeNet
    commit: 86f8b7359621654dce8d6fded8f38888b3c22c3e
    paths: [dehaze.mat]
  files:
    weights/dehazenet/dehaze.mat: 1a8b2d928edc3fb9992f4a598002cc87897fcbda003510583bdab1008e44b602

brn:
  title: BRN's released weights
  page: https://github.com/csdwren/RecDerain
  source:
    url: https://github.com/csdwren/RecDerain
    commit: 5b2ad01d41d3b0cd251d0b4033071b796f234cac
    paths: [logs/Rain100L/BRN, logs/Rain100H/BRN, logs/Rain1400/BRN]
  files:
    weights/brn/Rain100H/net_latest.pth: 46db6bbda038b49bc6c4e00d4af473939f586a6505384682769f8b4d98eda567
    weights/brn/Rain100L/net_latest.pth: de9b4bb3e2c076386f8298357e28f5a1d694797a61aadbbafc04f3b7ca93f885
    weights/brn/Rain1400/net_latest.pth: 11b4d2d77a75f081196f2ed77447b1b1b401bedd92543272217391f7ec56c3a2

fourmer:
  title: Fourmer's released weights for low light
  page: https://github.com/manman1995/Fourmer
  source:
    url: https://github.com/manman1995/Fourmer
    commit: 02b66eb06ffafca13e6e2272adf1bc0992882634
    paths: [LLIE/pretrain/LOL]
  files:
    weights/fourmer/0_bestavg.pth: ea1e460d12376d36b6e73960e9ded7afec8ef59e7794753c2d49bae62e338f7d

uretinex-net:
  title: URetinex-Net's released weights
  page: https://github.com/AndersonYong/URetinex-Net
  source:
    url: https://github.com/AndersonYong/URetinex-Net
    commit: 7ee2196e093b6a9ae5c20242e48f9d61021b6364
    paths: [ckpt]
  files:
    weights/uretinex-net/L_adjust.pth: 6caba8b00e32758323294f3d49fcc0337e1884964cdebb85ae733ebd67442eda
    weights/uretinex-net/init_high.pth: 7d11c3269a7db61301700c2d425788ea970b9a1418c9d4b376b624ce0eed36ba
