# The schema is in catalogue.py. A count or layout is left out where no source confirms it.
layouts:
  - &two_folders {input: 'input/(.+)', target: '(?:target|gt|groundtruth)/(.+)'}
  - &rainy_subfolder {input: 'rainy?/((?:no)?rain-\d+)', target: '(norain-\d+)'}
  - &rain_and_norain {input: 'rainy?/(?:x2/)?((?:no)?rain-\d+)(?:x2)?', target: 'norain/(norain-\d+)'}
  - &rcdnet {input: 'rain/no(rain-\d+)', target: 'norain/(norain-\d+)'}  # yields the authors' names, and so the same runs
  - &one_folder {input: '(rain-\d+)', target: '(norain-\d+)', ignore: 'rain(?:region|streak)-\d+'}
  - &fu {input: 'rainy_image/(\d+_\d+)', target: 'ground_truth/(\d+)'}
  - &clean_on_the_left {input: '(\d+)', left: target}
  - &rainy_on_the_left {input: '(\d+)', left: input}
  - &lol {input: 'low/([^/]+)', target: '(?:high|normal)/([^/]+)'}

rain100l:
  title: Rain100L
  credit: &jorder Yang, Tan, Feng, Liu, Guo and Yan (JORDER), CVPR 2017
  page: &prenet_mirror https://1drv.ms/f/s!AqLfQqtZ6GwGgep-hgjLxkov2SSZ3g
  source: &rain100l_copy
    url: https://github.com/Arvaesri/PreNet
    commit: c12ee08192112e7ddd642bb70f8f93c99994cc82
    paths: [datasets/test/Rain100L]
  splits:
    test:
      count: 100
      layouts: &jorder_layouts [*rainy_subfolder, *rain_and_norain, *one_folder, *two_folders]
      sizes: &bsd_sizes [[481, 321], [321, 481]]
      input_psnr: [y, 26.901]
      content_digest: 4ea8f33b9196

rain100h:
  title: Rain100H
  credit: *jorder
  page: *prenet_mirror
  source: &m2pn
    url: https://github.com/Mautong/M2PN
    commit: b000e9e785515d3c9a3ff36b28fd5486cec81ee8
    paths: [datasets/test/Rain100H]
  truth_source: {<<: *rain100l_copy, paths: [datasets/test/Rain100L/norain-*]}
  splits:
    test:
      count: 100
      layouts: *jorder_layouts
      sizes: *bsd_sizes
      input_psnr: [y, 13.556]
      content_digest: 60c4c033d6b9

raintrainl:
  title: RainTrainL
  credit: *jorder
  page: *prenet_mirror
  source: &raintrainl_copy  # Its rainy files are those of Rain200L's test half.
    url: https://github.com/KaneWANG0816/RGR
    commit: 94a45b7b40cfc6f1f2cb2451f5c683f21feaab56
    paths: [rain100L/train/small]
  splits:
    train:
      count: 200
      tested_on: [rain100l]
      layouts: [*rcdnet, *rainy_subfolder, *rain_and_norain, *one_folder, *two_folders]
      sizes: *bsd_sizes
      input_psnr: [y, 26.708]
      content_digest: 129933a04639
      leaks:
        test100: &raintrainl_in_test100 [
          rain-5, rain-8, rain-9, rain-12, rain-14, rain-25, rain-34, rain-35, rain-38, rain-51, rain-55, rain-58,
          rain-63, rain-69, rain-82, rain-94, rain-96, rain-99, rain-100, rain-102, rain-103, rain-104, rain-110,
          rain-118, rain-119, rain-123, rain-125, rain-127, rain-138, rain-139, rain-149, rain-161, rain-171,
          rain-193, rain-195, rain-196]

raintrainh:
  title: RainTrainH
  credit: *jorder
  page: *prenet_mirror
  source: {url: "http://www.icst.pku.edu.cn/struct/att/RainTrainH.zip"}
  splits:
    train: {count: 1800, tested_on: [rain100h], layouts: *jorder_layouts}

rain200l:
  title: Rain200L
  credit: *jorder
  page: &jorder_page http://www.icst.pku.edu.cn/struct/Projects/joint_rain_removal.html
  splits: &rain200
    train: {count: 1800, folders: [train, training, rain_data_train_light, rain_data_train_heavy], layouts: *jorder_layouts}
    test: {count: 200, folders: [test, testing, rain_data_test_light, rain_data_test_heavy], layouts: *jorder_layouts}

rain200h:
  title: Rain200H
  credit: *jorder
  page: *jorder_page
  splits: *rain200

rain200h-part:
  title: Rain200H-part  # Rain200H's test half: heavy rain on RainTrainL's scenes. Here it is for training only.
  credit: *jorder
  page: *jorder_page
  source: {<<: *m2pn, paths: [datasets/test/Rain200H]}
  truth_source: {<<: *raintrainl_copy, paths: [rain100L/train/small/norain]}
  splits:
    train:
      count: 200
      layouts: *jorder_layouts
      sizes: *bsd_sizes
      input_psnr: [y, 13.079]
      content_digest: 349a25e4e545
      leaks: {test100: *raintrainl_in_test100}

rain12600:
  title: Rain12600
  credit: &ddn Fu, Huang, Zeng, Huang, Ding and Paisley (DDN), CVPR 2017
  page: &ddn_page https://xueyangfu.github.io/projects/cvpr2017.html
  splits:
    train: {count: 12600, tested_on: [rain1400], folders: [training, train], layouts: [*fu, *two_folders]}

rain12600-part:
  title: Rain12600-part  # three of the fourteen rainy images, for 100 of the 900 clean ones
  credit: *ddn
  page: https://github.com/Ap0Lloo/Image-Derain
  source:
    url: https://github.com/Ap0Lloo/Image-Derain
    commit: 93392f0b0c5aef514e070604286fd9610397d6cd
    paths: [Fu_cvpr17_rainy_image_dataset/rainy_image, Fu_cvpr17_rainy_image_dataset/ground_truth]
  splits:
    train:
      count: 300
      layouts: [*fu, *two_folders]
      sizes: [[384, 512], [512, 384]]
      input_psnr: [y, 24.981]
      content_digest: 65b0132cbc7e
      leaks:
        test100: [  # quoted, or YAML would read 20_2 as 202
          '20_2', '20_5', '20_8', '26_2', '26_5', '26_8', '30_2', '30_5', '30_8',
          '38_2', '38_5', '38_8', '43_2', '43_5', '43_8', '44_2', '44_5', '44_8']

rain1400:
  title: Rain1400
  credit: *ddn
  page: *ddn_page
  splits:
    test: {count: 1400, folders: [testing, test], layouts: [*fu, *two_folders]}

test2800:
  title: Test2800
  credit: *ddn
  page: &restormer_test https://drive.google.com/file/d/1P_-RAvltEoEhfT-9GrWRdpEi6NSswTs8/view
  splits:
    test: {count: 2800, layouts: [*two_folders]}

did-mdn:
  title: DID-MDN
  credit: &did_mdn Zhang and Patel (DID-MDN), CVPR 2018
  page: &did_mdn_page https://drive.google.com/file/d/1cMXWICiblTsRl1zjN8FizF5hXOpVOJz4/view
  splits:
    train:
      count: 12000
      tested_on: [test1200]
      folders: [did-mdn-training, train]
      layouts: [{input: '(rain_(?:heavy|medium|light)/train2018new/\d+)', left: input}, *two_folders]

test1200:
  title: Test1200
  credit: *did_mdn
  page: *did_mdn_page
  splits:
    test: {count: 1200, folders: [did-mdn-test], layouts: [*two_folders, *rainy_on_the_left]}

rain800:
  title: Rain800
  credit: &id_cgan Zhang, Sindagi and Patel (ID-CGAN), arXiv:1701.05957
  page: &id_cgan_page https://drive.google.com/file/d/1_pP8fR-gpHUB0q1kpvZxKALvjLZ-JVM8/view
  source:
    url: https://github.com/TheLethargicOwl/Single-Image-De-Raining-Keras
    commit: 8978c8439543532d6992be96f931a45776ef8239
    paths: [dataset/rain/training]
  splits:
    train:
      count: 700
      folders: [training, train]
      layouts: [*two_folders, *clean_on_the_left]
      input_psnr: [y, 22.938]
      content_digest: 5ce700e5094f
      leaks:
        rain100l: &rain800_in_rain100 [12, 13, 52, 81, 150, 166, 181, 185, 237, 261, 305, 376, 458]
        rain100h: *rain800_in_rain100
        test100: [460]

test100:
  title: Test100
  credit: *id_cgan
  page: *id_cgan_page
  source:
    url: https://github.com/TheLethargicOwl/Single-Image-De-Raining-Keras
    commit: 8978c8439543532d6992be96f931a45776ef8239
    paths: [dataset/rain/test_syn]
  splits:
    test:
      count: 100
      folders: [test_syn, test]
      layouts: [*two_folders, *clean_on_the_left]
      input_psnr: [y, 22.590]
      content_digest: 6d47e7a66b66

rain13k:
  title: Rain13K
  credit: Jiang et al. (MSPFN), CVPR 2020, from earlier sets
  page: https://drive.google.com/file/d/14BidJeG4nSNuFNFDf99K-7eErCq4i47t/view
  splits:
    train: {count: 13711, folders: [train], layouts: [*two_folders]}

practical15:
  title: Practical15
  credit: *jorder
  page: *jorder_page
  source: {url: "http://www.icst.pku.edu.cn/struct/att/Practical.zip"}
  splits:
    test: {count: 15, folders: [practical], layouts: [{input: '([^/]+)'}]}

real-rain:
  title: real-rain
  credit: Wei, Meng, Zhao, Xu and Wu, CVPR 2019
  page: https://github.com/wwzjer/Semi-supervised-IRR
  source:
    url: https://github.com/wwzjer/Semi-supervised-IRR
    commit: dca2a894142de69e2697ab11d7645581b22d54f8
    paths: [data/rainy_image_dataset/real_input]
  splits:
    test: {count: 147, folders: [real_input], layouts: [{input: '([^/]+)'}]}

lol-v1:
  title: LOL-v1
  task: dark
  credit: Wei, Wang, Yang and Liu (RetinexNet), BMVC 2018
  page: https://daooshee.github.io/BMVC2018website/
  source:
    url: https://github.com/Ryougi-Shikii/RetinexFormerMajorProject
    commit: 515bd5affc268a7067484d13e03faf33f3bd3162
    paths: [lol_dataset]
  splits:
    train:
      count: 485
      tested_on: [lol-v1]
      folders: [our485, train]
      layouts: [*lol, *two_folders]
      sizes: [[600, 400]]
      input_psnr: [rgb, 7.742]
      content_digest: 8856148ad457
      leaks:
        lol-v1: [2, 21, 24, 53, 54, 56, 80, 81, 82, 112, 113, 114, 143, 144, 145, 494, 546, 664, 668, 747, 775, 776, 777, 779]
    test:
      count: 15
      folders: [eval15, test]
      layouts: [*lol, *two_folders]
      sizes: [[600, 400]]
      input_psnr: [rgb, 7.773]
      content_digest: 22a38f585a27

lol-v2-syn:
  title: LOL-v2-syn
  task: dark
  credit: Yang, Wang, Huang, Wang and Liu, IEEE TIP 2021
  page: https://github.com/flyywh/CVPR-2020-Semi-Low-Light
  splits:
    train: {count: 900, folders: [train], layouts: &lol_v2 [{input: 'low/(r[0-9a-f]{8}t)', target: 'normal/(r[0-9a-f]{8}t)'}]}
    test: {count: 100, folders: [test], layouts: *lol_v2}

dense-haze:
  title: Dense-Haze
  task: haze
  credit: Ancuti, Ancuti, Sbert and Timofte, ICIP 2019
  page: https://data.vision.ee.ethz.ch/cvl/ntire19/dense-haze/
  source: {url: "https://data.vision.ee.ethz.ch/cvl/ntire19/dense-haze/files/Dense_Haze_NTIRE19.zip"}
  splits: &ntire  # the archives have no split folders; pairs 51 to 55 are the test set
    train:
      count: 50
      layouts:
        - {input: '(?:hazy/)?((?:[0-4]?\d|50))_hazy', target: '(?:gt/)?((?:[0-4]?\d|50))_gt', ignore: '(?:hazy/|gt/)?5[1-5]_\w+'}
    test:
      count: 5
      layouts:
        - {input: '(?:hazy/)?(5[1-5])_hazy', target: '(?:gt/)?(5[1-5])_gt', ignore: '(?:hazy/|gt/)?(?:[0-4]?\d|50)_\w+'}

nh-haze:
  title: NH-HAZE
  task: haze
  credit: Ancuti, Ancuti and Timofte, CVPR Workshops 2020
  page: https://data.vision.ee.ethz.ch/cvl/ntire20/nh-haze/
  source: {url: "https://data.vision.ee.ethz.ch/cvl/ntire20/nh-haze/files/NH-HAZE.zip"}
  splits: *ntire
