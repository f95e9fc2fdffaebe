# Usage: count-connections.pl PORT
# Prints "ready". Then answers each byte on standard input with the number of TCP connections opened to PORT so far.
# Polling /proc/net/tcp would miss a short connection that ends in a reset. This is Perl because Node has no raw sockets.
# No module is at hand, so the kernel's constants are spelled out.

my ($AF_INET, $AF_INET6, $SOCK_RAW, $IPPROTO_TCP) = (2, 10, 3, 6);
my ($SOL_SOCKET, $SO_ATTACH_FILTER, $MSG_DONTWAIT) = (1, 26, 0x40);
my ($SYN, $ACK) = (0x02, 0x10);
my $MAX_COUNT = 100_000;
my $port = shift;

# Only an IPv4 packet arrives with its IP header.
sub open_socket {
  my ($family) = @_;
  socket(my $socket, $family, $SOCK_RAW, $IPPROTO_TCP) or return;
  my @filter = (
    $family == $AF_INET ? [0xb1, 0, 0, 0] : [0x01, 0, 0, 0], # X = the offset of the TCP header
    [0x48, 0, 0, 2],                                         # A = the destination port
    [0x15, 0, 4, $port],                                     # drop unless A is the port
    [0x50, 0, 0, 13],                                        # A = the flags
    [0x54, 0, 0, $SYN | $ACK],                               # A &= SYN | ACK
    [0x15, 0, 1, $SYN],                                      # drop unless A is SYN
    [0x06, 0, 0, 128],                                       # keep
    [0x06, 0, 0, 0],                                         # drop
  );
  my $program = join '', map { pack 'SCCL', @$_ } @filter;
  setsockopt($socket, $SOL_SOCKET, $SO_ATTACH_FILTER, pack('S x![P] P', scalar @filter, $program)) or die "filter: $!\n";
  return { socket => $socket, has_ip_header => $family == $AF_INET };
}

my @readers = (open_socket($AF_INET) || die("raw socket: $!\n"), open_socket($AF_INET6));
my $watched = '';
vec($watched, $_, 1) = 1 for 0, map { fileno $_->{socket} } @readers;
my %connections;

sub drain {
  for my $reader (@readers) {
    while (defined recv($reader->{socket}, my $packet, 128, $MSG_DONTWAIT)) {
      my $tcp = substr $packet, $reader->{has_ip_header} ? (ord($packet) & 0x0f) * 4 : 0;
      my (undef, $to, undef, undef, undef, $flags) = unpack 'nnNNCC', $tcp;
      # Packets from before the filter was attached get here too.
      next unless $to == $port && ($flags & ($SYN | $ACK)) == $SYN;
      # A SYN that is sent again has the same ports and sequence number.
      $connections{ substr $tcp, 0, 8 } = 1 if keys %connections < $MAX_COUNT;
    }
  }
}

syswrite STDOUT, "ready\n";
while (1) {
  next if select(my $readable = $watched, undef, undef, undef) < 1;
  drain();
  next unless vec($readable, 0, 1);
  sysread(STDIN, my $request, 1) or exit;
  drain();
  syswrite STDOUT, keys(%connections) . "\n";
}
