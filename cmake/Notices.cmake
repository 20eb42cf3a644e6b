# Gathers the licences of the libraries that are built in, from wherever each library came, in
# licenses/ of the build folder. The installed package and the wheel carry that folder.
set(TERCET_NOTICES ${PROJECT_BINARY_DIR}/licenses)
file(REMOVE_RECURSE ${TERCET_NOTICES})
file(WRITE ${TERCET_NOTICES}/README.txt [[
Each folder here holds the licence of a library that this build of Tercet uses.

libcsv is under the GNU LGPL, version 2.1 or later. It is a separate shared library, libcsv.so.3,
which you may replace with a build of your own. It is in lib/tercet/ of the installed package, and
in tercet/lib/ of the wheel.
]])

# tercet_notice(NAME PATTERN...) takes the files that match, or those in TERCET_NOTICE_<NAME>.
function(tercet_notice name)
  if(TERCET_NOTICE_${name})
    set(ARGN ${TERCET_NOTICE_${name}})
  endif()
  file(GLOB files LIST_DIRECTORIES false ${ARGN})
  if(NOT files)
    set(severity WARNING)
    if(TERCET_PORTABLE)  # Such a build is made to be passed on.
      set(severity SEND_ERROR)
    endif()
    message(${severity} "The licence of ${name} was not found. Before you pass this build on, "
                        "name its file with -DTERCET_NOTICE_${name}=FILE.")
  endif()
  set(common /usr/share/common-licenses)
  if(TERCET_BUNDLE)
    set(common ${TERCET_BUNDLE}/share/common-licenses)
  endif()
  foreach(file ${files})
    # Debian's copyright files give the common licences by their names alone.
    file(READ ${file} text)
    string(REGEX MATCHALL "\nLicense: (Apache|CC0|LGPL|MPL)-[0-9.]+" cited "${text}")
    list(TRANSFORM cited REPLACE "\nLicense: " ${common}/)
    list(TRANSFORM cited REPLACE "(Apache|MPL)-2$" "\\1-2.0")
    foreach(part ${file} ${cited})
      cmake_path(GET part FILENAME copy)
      if(EXISTS ${part})
        configure_file(${part} ${TERCET_NOTICES}/${name}/${copy} COPYONLY NO_SOURCE_PERMISSIONS)
      endif()
    endforeach()
  endforeach()
endfunction()

# For a library whose licence is the first comment of its HEADER, if that is there.
function(tercet_notice_in_header name header)
  if(EXISTS ${header})
    file(READ ${header} text LIMIT 8000)
    string(FIND "${text}" "\n#" end)
    string(SUBSTRING "${text}" 0 ${end} text)
    file(WRITE ${TERCET_NOTICES}/${name}/LICENSE "${text}")
  endif()
endfunction()

# For a library with its headers in or below PREFIX/include, which is how the bundle is laid out
# too. PACKAGE is Debian's name for it. Other systems use share/licenses/.
function(tercet_installed_notice name package headers)
  string(REGEX REPLACE "/include(/[^/]*)?/?$" "" prefix "${headers}")
  string(TOLOWER ${name} lower)
  string(REPLACE "_" "?" lower ${lower})
  set(patterns ${prefix}/share/doc/${package}/copyright)
  if(NOT EXISTS ${patterns})
    set(patterns "")
    foreach(folder ${lower} ${lower}3* ${lower}-*)
      list(APPEND patterns ${prefix}/share/licenses/${folder}/* ${prefix}/share/doc/${folder}/LICENSE*
           ${prefix}/share/doc/${folder}/COPYING*)
    endforeach()
  endif()
  tercet_notice(${name} ${patterns})
endfunction()

# The toolkit may come from NVIDIA's installer, from pip's wheels or from a system's packages.
function(tercet_cuda_notice name wheel package)
  cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH root)
  set(version ${CUDAToolkit_VERSION_MAJOR}-${CUDAToolkit_VERSION_MINOR})
  foreach(pattern ${root}/*/${wheel}-*.dist-info/licenses/* ${root}/../../${wheel}-*.dist-info/licenses/*
          /usr/share/doc/${package}-${version}/copyright ${root}/EULA.txt
          ${root}/share/doc/nvidia-cuda-toolkit/copyright)
    file(GLOB files ${pattern})
    if(files)
      break()
    endif()
  endforeach()
  tercet_notice(${name} ${files})
endfunction()
