biokern_embed(biokern_compute substitution_matrices ${CMAKE_CURRENT_LIST_DIR}/matrices.txt)
