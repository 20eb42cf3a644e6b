# Writes embedded_headers.cpp, with the HEADERS under ROOT and all of xsimd as string literals.
set(entries "")
macro(embed folder)
  foreach(path ${ARGN})
    file(READ ${folder}/${path} text)
    string(APPEND entries "{\"${path}\", R\"header(${text})header\"sv},\n")
  endforeach()
endmacro()

embed(${ROOT} ${HEADERS})
file(GLOB_RECURSE xsimd_headers RELATIVE ${XSIMD} ${XSIMD}/xsimd/*.hpp)
embed(${XSIMD} ${xsimd_headers})

string(SHA256 hash "${entries}")
string(SUBSTRING ${hash} 0 16 hash)
file(WRITE embedded_headers.cpp "#include \"host/models/header/embedded_headers.hpp\"
namespace tercet {
using namespace std::literals;
static constexpr EmbeddedHeader headers[] = {${entries}};
std::span<const EmbeddedHeader> embedded_headers() { return headers; }
std::string_view embedded_headers_hash() { return \"${hash}\"; }
}
")
