# What `cmake --install` gives. The installed tree can be moved: it names no prefix.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(packaging ${PROJECT_SOURCE_DIR}/packaging)
set(generated ${PROJECT_BINARY_DIR}/packaging)
set(programs symtype symtype-pahole symtype-objtool)
# Not the project's name, which a parent project would have in its place.
set(CMAKE_INSTALL_DOCDIR ${CMAKE_INSTALL_DATAROOTDIR}/doc/symtype)

install(TARGETS ${programs} symtype_shared symtype_static EXPORT symtype
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/symtype TYPE INCLUDE)
install(DIRECTORY share/symtype TYPE DATA OPTIONAL)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR} PATTERN __pycache__ EXCLUDE)
install(FILES README.md CHANGELOG.md LICENSE packaging/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/symtype)
install(EXPORT symtype NAMESPACE symtype:: FILE symtype-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(${generated}/symtype-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${packaging}/symtype-config.cmake ${generated}/symtype-config-version.cmake
    DESTINATION ${package_folder})

file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" pc_to_prefix ${pc_to_prefix})
foreach(folder BINDIR LIBDIR INCLUDEDIR DATADIR)
    cmake_path(APPEND pc_${folder} "\${prefix}" ${CMAKE_INSTALL_${folder}})
endforeach()
list(JOIN symtype_static_needs " " pc_private_libraries)
configure_file(${packaging}/symtype.pc.in ${generated}/symtype.pc @ONLY)
install(FILES ${generated}/symtype.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

foreach(program IN LISTS programs)
    install(FILES ${packaging}/completion.bash RENAME ${program}
        DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/bash-completion/completions)
endforeach()

# The manual pages are made of what the programs print, which a cross-compiled one cannot.
if(NOT CMAKE_CROSSCOMPILING)
    set(header ${PROJECT_SOURCE_DIR}/include/symtype/symtype.h)
    add_custom_command(OUTPUT ${generated}/man/man3/libsymtype.3.gz
        COMMAND ${packaging}/make-man-pages $<TARGET_FILE_DIR:symtype> ${header} ${generated}/man
        DEPENDS ${programs} ${header} ${packaging}/make-man-pages ${packaging}/help-to-man.awk
        COMMENT "Making the manual pages" VERBATIM)
    add_custom_target(symtype_man_pages ALL DEPENDS ${generated}/man/man3/libsymtype.3.gz)
    install(DIRECTORY ${generated}/man/ TYPE MAN)
endif()
