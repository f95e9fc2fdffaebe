# Usage: init.pl PROGRAM...
# The first process of a sandbox whose agent is root. The engine's own init would pass the agent's signals on to the
# supervisor. This one has no handlers, so the kernel drops them.

my ($PR_SET_SECUREBITS, $SECBIT_NO_SETUID_FIXUP) = (28, 4);
open my $self, '<', '/proc/self/exe' or die "init: $!\n";
read $self, my $header, 20;
my %prctl = (62 => 157, 183 => 167); # by ELF machine: x86-64 and AArch64
my $prctl = $prctl{ unpack 'x18 S', $header } or die "sandbox.user: root needs an amd64 or arm64 engine\n";
close $self;

# The supervisor keeps its capabilities when it takes a user id of its own.
syscall($prctl, $PR_SET_SECUREBITS, $SECBIT_NO_SETUID_FIXUP, 0, 0, 0) == 0 or die "securebits: $!\n";
my $supervisor = fork // die "fork: $!\n";
if ($supervisor == 0) {
  exec { $ARGV[0] } @ARGV or die "exec: $!\n";
}
close STDIN;
close STDOUT;
while ((my $ended = wait) != -1) {
  exit($? & 127 ? 128 + ($? & 127) : $? >> 8) if $ended == $supervisor;
}
