# Usage: confine.pl PRCTL CAPSET CAPABILITIES FILTER NAME=VALUE... -- PROGRAM...
# Runs a root agent's program with only the CAPABILITIES (a bit mask), and under the seccomp FILTER (in hex). PRCTL and
# CAPSET are the numbers of those system calls. The environment comes as arguments, so that it cannot affect this process.

my ($PR_SET_SECCOMP, $PR_CAPBSET_DROP, $PR_SET_SECUREBITS, $SECCOMP_MODE_FILTER) = (22, 24, 28, 2);
my ($CAPABILITY_VERSION, $CAPABILITY_COUNT, $CANNOT_EXECUTE) = (0x20080522, 32, 126);
my ($prctl, $capset, $kept) = map { $_ + 0 } splice @ARGV, 0, 3;
my $filter = pack 'H*', shift;

sub fail {
  syswrite STDERR, "The command could not start: $_[0]: $!\n";
  exit $CANNOT_EXECUTE;
}

my $program = pack 'S x![P] P', length($filter) / 8, $filter;
syscall($prctl, $PR_SET_SECCOMP, $SECCOMP_MODE_FILTER, $program, 0, 0) == 0 or fail 'seccomp';
syscall($prctl, $PR_SET_SECUREBITS, 0, 0, 0, 0) == 0 or fail 'securebits';
for my $capability (grep { !($kept >> $_ & 1) } 0 .. $CAPABILITY_COUNT - 1) {
  syscall($prctl, $PR_CAPBSET_DROP, $capability, 0, 0, 0) == 0 or fail 'bounding set';
}
my ($header, $sets) = (pack('Ll', $CAPABILITY_VERSION, 0), pack('L6', $kept, $kept, 0, 0, 0, 0));
syscall($capset, $header, $sets) == 0 or fail 'capset';

while ((my $variable = shift) ne '--') {
  my ($name, $value) = split /=/, $variable, 2;
  $ENV{$name} = $value;
}
exec { $ARGV[0] } @ARGV or fail $ARGV[0];
