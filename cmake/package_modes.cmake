# CPack runs this on the staged files. Their folders have the builder's umask, which /usr must not get.
execute_process(COMMAND chmod -R u=rwX,go=rX ${CPACK_TEMPORARY_DIRECTORY} COMMAND_ERROR_IS_FATAL ANY)
