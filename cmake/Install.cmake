# The program goes to bin/, and every library that it takes from the toolchain to libexec/icekeel/. It finds them
# relative to itself, so the prefix can be moved and the toolchain removed. Not lib/: `pip install --target` drops that.
set_target_properties(icekeel PROPERTIES INSTALL_RPATH "$ORIGIN/../libexec/icekeel")
install(TARGETS icekeel RUNTIME DESTINATION bin)
# The toolchain's compiler adds its own folder to the search path, which means nothing on another machine.
install(CODE [[file(RPATH_SET FILE "${CMAKE_INSTALL_PREFIX}/bin/icekeel" NEW_RPATH "$ORIGIN/../libexec/icekeel")]])
install(FILES LICENSE DESTINATION share/doc/icekeel)

# The program writes these from the definitions of its flags.
function(install_printed path)
  install(CODE "
    set(file \"\${CMAKE_INSTALL_PREFIX}/share/${path}\")
    file(WRITE \"\${file}\" \"\")
    execute_process(COMMAND [[$<TARGET_FILE:icekeel>]] ${ARGV1} OUTPUT_FILE \"\${file}\" COMMAND_ERROR_IS_FATAL ANY)
  ")
endfunction()
install_printed(man/man1/icekeel.1 "manual")
install_printed(bash-completion/completions/icekeel "completions bash")
install_printed(zsh/site-functions/_icekeel "completions zsh")
install_printed(fish/vendor_completions.d/icekeel.fish "completions fish")

find_library(DUCKDB_LIBRARY duckdb REQUIRED)  # Loaded when SQL is first needed, so the linker never sees it.
get_filename_component(toolchain_libraries ${DUCKDB_LIBRARY} DIRECTORY)
install(CODE "
  cmake_policy(SET CMP0207 NEW)
  file(GET_RUNTIME_DEPENDENCIES
    EXECUTABLES [[$<TARGET_FILE:icekeel>]]
    MODULES [[${DUCKDB_LIBRARY}]]
    DIRECTORIES [[${toolchain_libraries}]]
    RESOLVED_DEPENDENCIES_VAR libraries
    CONFLICTING_DEPENDENCIES_PREFIX ambiguous
    PRE_EXCLUDE_REGEXES [[^(ld-linux.*|lib(c|dl|m|pthread|resolv|rt|util))\\.so]])
  foreach(name IN LISTS ambiguous_FILENAMES)
    list(APPEND libraries \"${toolchain_libraries}/\${name}\")
  endforeach()
  set(folder \"\${CMAKE_INSTALL_PREFIX}/libexec/icekeel\")
  file(MAKE_DIRECTORY \"\${folder}\")
  # Each library is stripped, and has only the name that it is loaded by, since a wheel holds no links.
  foreach(library IN LISTS libraries ITEMS [[${DUCKDB_LIBRARY}]])
    get_filename_component(name \"\${library}\" NAME)
    file(REMOVE \"\${folder}/\${name}\")
    execute_process(COMMAND [[${CMAKE_STRIP}]] -o \"\${folder}/\${name}\" \"\${library}\" COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
")
