/* Sends a console event to a process that a test has started: console_event PID EVENT
 *
 * A program can ask Windows only for Ctrl-C and Ctrl-Break, and only for a whole console. So this does what Windows
 * does for each event: it starts a thread in the process at `CtrlRoutine`, which calls the process's handlers. After a
 * close, logoff or shutdown, it ends the process as soon as that thread returns. */

#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

static int fail(const char *what) {
    fprintf(stderr, "console_event: %s failed with error %lu\n", what, GetLastError());
    return 1;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: console_event PID EVENT\n", stderr);
        return 2;
    }
    DWORD event = strtoul(argv[2], NULL, 10);
    HANDLE process = OpenProcess(PROCESS_ALL_ACCESS, FALSE, strtoul(argv[1], NULL, 10));
    if (!process) {
        return fail("OpenProcess");
    }
    /* A system DLL has the same address in every process. */
    FARPROC routine = GetProcAddress(GetModuleHandleA("kernelbase.dll"), "CtrlRoutine");
    if (!routine) {
        return fail("GetProcAddress");
    }
    LPTHREAD_START_ROUTINE start = (LPTHREAD_START_ROUTINE)(void (*)(void))routine;
    HANDLE thread = CreateRemoteThread(process, NULL, 0, start, (void *)(UINT_PTR)event, 0, NULL);
    if (!thread) {
        return fail("CreateRemoteThread");
    }
    /* Windows waits about 5 s. A busy test machine gets longer. */
    WaitForSingleObject(thread, 60 * 1000);
    DWORD code = 0;
    /* The routine returns 1. A process that exits by itself gives its own exit code to the thread that it ends. */
    if (event >= CTRL_CLOSE_EVENT && GetExitCodeThread(thread, &code) && code != 0) {
        TerminateProcess(process, STATUS_CONTROL_C_EXIT);
    }
    return 0;
}
