/** A reading: read-only covers the texels of an image, and not only the handle in its variable. */
module read_only_contents
open spirv_data

fun writes_to_texels: Instruction -> StorageClass {
  { write: having[OpImageWrite], class: StorageClass |
    write.target in derived_from[having[OpLoad] & target.storage.class] }
}

pred Valid { all_data_rules[writes_to_memory + writes_to_texels] }
