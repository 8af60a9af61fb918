/* Rust's standard library gets random bytes from this DLL, which Windows 10 has and Wine 8 lacks. Only tests use it. */

#include <windows.h>

#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T len) { return RtlGenRandom(bytes, (ULONG)len); }
