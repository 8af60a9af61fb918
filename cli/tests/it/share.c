/* Runs a program as if its files were on a poor share: `share PROGRAM ARGUMENT...`.
 * A seccomp filter is used since it also catches system calls that do not go through the C library. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REFUSE(call, code) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | code)

int main(int count, char **arguments) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        REFUSE(SYS_fsync, EINVAL),
        REFUSE(SYS_fdatasync, ENOTSUP),
        REFUSE(SYS_linkat, EPERM),
#ifdef SYS_renameat /* Without this call, plain renames use the next one too. */
        REFUSE(SYS_renameat2, EINVAL),
#endif
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    if (count > 1 && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) && !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)) {
        execv(arguments[1], arguments + 1);
    }
    perror("share");
    return 125;
}
