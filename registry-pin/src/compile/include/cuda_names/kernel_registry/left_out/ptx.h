// Comes before a source whose assembly clang has refused, as it does PTX. Each statement of assembly becomes an error
// that only the assembler sees, and so only if a kernel reaches it.
#pragma once

#define KERNEL_REGISTRY_QUOTED(text) #text
#define KERNEL_REGISTRY_LINE(number) KERNEL_REGISTRY_QUOTED(number)
#define KERNEL_REGISTRY_PTX (".error \"left out: PTX assembly at " __FILE_NAME__ ":" KERNEL_REGISTRY_LINE(__LINE__) "\"")

#define asm(...) asm KERNEL_REGISTRY_PTX
#define __asm(...) __asm KERNEL_REGISTRY_PTX
#define __asm__(...) __asm__ KERNEL_REGISTRY_PTX
#define volatile(...) volatile KERNEL_REGISTRY_PTX
#define __volatile(...) __volatile KERNEL_REGISTRY_PTX
#define __volatile__(...) __volatile__ KERNEL_REGISTRY_PTX
