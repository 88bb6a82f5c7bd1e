biokern_embed(biokern_compute volume_network ${CMAKE_CURRENT_LIST_DIR}/weights/volume.bin)
biokern_embed(biokern_compute slice_network ${CMAKE_CURRENT_LIST_DIR}/weights/slice.bin)
