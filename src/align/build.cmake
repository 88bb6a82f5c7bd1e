biokern_embed(biokern_compute substitution_matrices ${CMAKE_CURRENT_LIST_DIR}/matrices.txt)
biokern_embed(biokern_compute alignment_statistics ${CMAKE_CURRENT_LIST_DIR}/statistics.txt)
