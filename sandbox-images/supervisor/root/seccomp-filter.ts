// A root agent may switch users, as apt and su do. This filter keeps it from becoming one of passk's own.

interface Abi {
  /** The kernel's AUDIT_ARCH value. */
  arch: number;
  /** By system call: how many of its arguments are user ids. */
  setUser: Record<number, number>;
  /** The calls that take 16-bit ids. No C library uses them. */
  obsolete: number[];
  /** clone and unshare. A user namespace would give the protected ids other numbers. */
  newNamespace: number[];
}

const IDS_32_BIT = { setUser: { 213: 1, 203: 2, 208: 3, 215: 1 }, obsolete: [23, 70, 164, 138] };

/** By Node's name for the processor: its own ABI, then the 32-bit one. */
export const ABIS: Record<string, Abi[]> = {
  x64: [
    { arch: 0xc000003e, setUser: { 105: 1, 113: 2, 117: 3, 122: 1 }, obsolete: [], newNamespace: [56, 272] },
    { arch: 0x40000003, ...IDS_32_BIT, newNamespace: [120, 310] },
  ],
  arm64: [
    { arch: 0xc00000b7, setUser: { 146: 1, 145: 2, 147: 3, 151: 1 }, obsolete: [], newNamespace: [220, 97] },
    { arch: 0x40000028, ...IDS_32_BIT, newNamespace: [120, 337] },
  ],
};

/** Its flags lie in memory, where a filter cannot read them. C libraries fall back on clone. */
const CLONE3 = 435;
const FIRST_X32_CALL = 0x40000000;
const CLONE_NEWUSER = 0x10000000;

type Instruction = [code: number, ifTrue: number, ifFalse: number, value: number];

const [EQUALS, AT_LEAST, HAS_BITS] = [0x15, 0x35, 0x45];
const load = (offset: number): Instruction => [0x20, 0, 0, offset];
const LOAD_CALL = load(0);
const LOAD_ARCH = load(4);
/** The low half, which is all that the kernel reads of an id or of these flags. */
const loadArgument = (index: number): Instruction => load(16 + 8 * index);
const ALLOW: Instruction = [0x06, 0, 0, 0x7fff0000];
const EPERM: Instruction = [0x06, 0, 0, 0x00050001];
const ENOSYS: Instruction = [0x06, 0, 0, 0x00050026];

/** Runs `then`, which must end in a verdict, if the loaded value passes the test. */
function when(test: number, value: number, ...then: Instruction[]): Instruction[] {
  return [[test, 0, then.length, value], ...then];
}

function rulesOf({ setUser, obsolete, newNamespace }: Abi, uids: readonly number[]): Instruction[] {
  const refuseIds = (count: number): Instruction[] =>
    Array.from({ length: count }, (_, index) => [
      loadArgument(index),
      ...uids.flatMap((uid) => when(EQUALS, uid, EPERM)),
    ]).flat();
  return [
    LOAD_CALL,
    ...when(AT_LEAST, FIRST_X32_CALL, ENOSYS),
    ...[CLONE3, ...obsolete].flatMap((call) => when(EQUALS, call, ENOSYS)),
    ...Object.entries(setUser).flatMap(([call, ids]) => when(EQUALS, Number(call), ...refuseIds(ids), ALLOW)),
    ...newNamespace.flatMap((call) =>
      when(EQUALS, call, loadArgument(0), ...when(HAS_BITS, CLONE_NEWUSER, EPERM), ALLOW),
    ),
    ALLOW,
  ];
}

/** A classic BPF program that lets no process take one of these user ids. */
export function seccompFilter(abis: readonly Abi[], uids: readonly number[]): Buffer {
  const program = [LOAD_ARCH, ...abis.flatMap((abi) => when(EQUALS, abi.arch, ...rulesOf(abi, uids))), ENOSYS];
  const bytes = Buffer.alloc(8 * program.length);
  for (const [index, [code, ifTrue, ifFalse, value]] of program.entries()) {
    bytes.writeUInt16LE(code, 8 * index);
    bytes.writeUInt8(ifTrue, 8 * index + 2);
    bytes.writeUInt8(ifFalse, 8 * index + 3);
    bytes.writeUInt32LE(value, 8 * index + 4);
  }
  return bytes;
}
