biokern_embed(biokern_compute volume_network ${CMAKE_CURRENT_LIST_DIR}/weights/volume.bin)
biokern_embed(biokern_compute large_network ${CMAKE_CURRENT_LIST_DIR}/weights/large.bin)
biokern_embed(biokern_compute slice_network ${CMAKE_CURRENT_LIST_DIR}/weights/slice.bin)
