// The runtime compiles a seccomp profile for every container, and Docker's default one covers three architectures.
// This is the part of it that native programs need. It allows nothing that any Docker since 20.10 refuses.

const ALLOWED = {
  descriptors: `close close_range dup dup2 dup3 eventfd eventfd2 fcntl flock ioctl lseek pipe pipe2 pread64 preadv
    preadv2 pwrite64 pwritev pwritev2 read readv write writev copy_file_range sendfile splice tee vmsplice`,
  files: `access faccessat faccessat2 chdir fchdir getcwd creat open openat openat2 getdents getdents64 link linkat mkdir
    mkdirat mknod mknodat readlink readlinkat rename renameat renameat2 rmdir symlink symlinkat unlink unlinkat umask`,
  attributes: `chmod fchmod fchmodat chown fchown fchownat lchown stat fstat lstat newfstatat statx statfs fstatfs utime
    utimes utimensat futimesat getxattr fgetxattr lgetxattr listxattr flistxattr llistxattr setxattr fsetxattr lsetxattr
    removexattr fremovexattr lremovexattr`,
  storage: `fadvise64 fallocate fdatasync fsync ftruncate truncate readahead sync sync_file_range syncfs io_cancel
    io_destroy io_getevents io_pgetevents io_setup io_submit ioprio_get ioprio_set`,
  waiting: `epoll_create epoll_create1 epoll_ctl epoll_pwait epoll_pwait2 epoll_wait poll ppoll pselect6 select futex
    futex_waitv inotify_add_watch inotify_init inotify_init1 inotify_rm_watch`,
  memory: `brk madvise membarrier memfd_create mincore mlock mlock2 mlockall mmap mprotect mremap msync munlock munlockall
    munmap`,
  processes: `execve execveat exit exit_group fork vfork wait4 waitid getpid getppid gettid getpgid getpgrp getsid setpgid
    setsid pidfd_open prctl arch_prctl ptrace rseq get_robust_list set_robust_list set_tid_address restart_syscall`,
  scheduling: `getcpu getpriority setpriority getrlimit setrlimit prlimit64 getrusage sched_get_priority_max
    sched_get_priority_min sched_getaffinity sched_getattr sched_getparam sched_getscheduler sched_rr_get_interval
    sched_setaffinity sched_setattr sched_setparam sched_setscheduler sched_yield`,
  rights: `capget capset getegid geteuid getgid getgroups getresgid getresuid getuid setfsgid setfsuid setgid setgroups
    setregid setresgid setresuid setreuid setuid seccomp landlock_add_rule landlock_create_ruleset landlock_restrict_self`,
  signals: `kill tgkill tkill pause pidfd_send_signal rt_sigaction rt_sigpending rt_sigprocmask rt_sigqueueinfo
    rt_sigreturn rt_sigsuspend rt_sigtimedwait rt_tgsigqueueinfo sigaltstack signalfd signalfd4`,
  time: `adjtimex alarm clock_adjtime clock_getres clock_gettime clock_nanosleep getitimer setitimer gettimeofday
    nanosleep time times timer_create timer_delete timer_getoverrun timer_gettime timer_settime timerfd_create
    timerfd_gettime timerfd_settime`,
  sockets: `accept accept4 bind connect getpeername getsockname getsockopt setsockopt listen recvfrom recvmmsg recvmsg
    sendmmsg sendmsg sendto shutdown socketpair`,
  messages: `mq_getsetattr mq_notify mq_open mq_timedreceive mq_timedsend mq_unlink msgctl msgget msgrcv msgsnd semctl
    semget semop semtimedop shmat shmctl shmdt shmget`,
  system: 'getrandom sysinfo uname',
};

const SOCKET_FAMILIES = { unix: 1, inet: 2, inet6: 10, netlink: 16 };
const PERSONALITIES = { linux: 0, query: 0xffff_ffff };
/** Every CLONE_NEW* flag. */
const NEW_NAMESPACES = 0x7e02_0000;
const ENOSYS = 38;
const ARCHITECTURES = new Map([
  ['x86_64', 'SCMP_ARCH_X86_64'],
  ['aarch64', 'SCMP_ARCH_AARCH64'],
]);

/** From the engine's description of itself. */
export interface SeccompSupport {
  Architecture: string;
  SecurityOptions?: string[] | null;
  /** Only Podman has it, which takes a profile as a path on its own machine. */
  BuildahVersion?: string;
}

/** The profile as JSON. Undefined where the engine's own must stay, as when its administrator has chosen one. */
export function nativeSeccompProfile(engine: SeccompSupport): string | undefined {
  const architecture = ARCHITECTURES.get(engine.Architecture);
  const hasStockProfile = engine.SecurityOptions?.some((option) => /seccomp,profile=(default|builtin)$/.test(option));
  if (!architecture || !hasStockProfile || engine.BuildahVersion !== undefined) return undefined;
  return JSON.stringify({
    defaultAction: 'SCMP_ACT_ERRNO',
    architectures: [architecture],
    syscalls: [
      { names: Object.values(ALLOWED).flatMap((names) => names.split(/\s+/)), action: 'SCMP_ACT_ALLOW' },
      ...Object.values(SOCKET_FAMILIES).map((family) => allowIfFirstArgument('socket', 'SCMP_CMP_EQ', family)),
      ...Object.values(PERSONALITIES).map((persona) => allowIfFirstArgument('personality', 'SCMP_CMP_EQ', persona)),
      // It compares the masked argument with zero.
      allowIfFirstArgument('clone', 'SCMP_CMP_MASKED_EQ', NEW_NAMESPACES),
      // A filter cannot read its flags. This answer makes the C library use `clone`.
      { names: ['clone3'], action: 'SCMP_ACT_ERRNO', errnoRet: ENOSYS },
    ],
  });
}

function allowIfFirstArgument(name: string, op: string, value: number): object {
  return { names: [name], action: 'SCMP_ACT_ALLOW', args: [{ index: 0, op, value }] };
}
