//! A short explanation of every field and opcode, under the name that its `Field` has.

/// Each topic, with its names and their explanations.
pub const TERMS: &[(&str, &[(&str, &str)])] = &[
    ("CIE and FDE fields", HEADERS),
    ("DWARF opcodes", OPCODES),
    ("SFrame fields", SFRAME),
    ("EHABI fields and opcodes", EHABI),
    ("ORC fields", ORC),
    (".eh_frame_hdr fields", INDEX),
    ("LSDA fields", LSDA),
];

const HEADERS: &[(&str, &str)] = &[
    ("length", "How many bytes of this entry follow. A reader uses it to step to the next entry."),
    ("CIE id", "Marks the entry as a CIE: 0 in .eh_frame, all ones in .debug_frame."),
    (
        "CIE pointer",
        "Finds the FDE's CIE: a distance back from this field in .eh_frame, an offset from the section's start in .debug_frame.",
    ),
    ("version", "The edition of the layout that follows."),
    (
        "augmentation",
        "Letters that announce extensions. Each may add data to the CIE and to its FDEs.",
    ),
    (
        "exception table",
        "A pointer that GCC 2 put after the augmentation \"eh\". Nothing reads it now.",
    ),
    ("address size", "The bytes in an address, stated from CIE version 4 on."),
    (
        "segment size",
        "The bytes in a segment selector: 0 on any machine with a flat address space.",
    ),
    ("segment selector", "Which segment the code is in, on a machine that has them."),
    (
        "code alignment factor",
        "Every advance is multiplied by this, so that fixed-size instructions cost fewer bits.",
    ),
    (
        "data alignment factor",
        "Every register offset is multiplied by this. It is negative where the stack grows down.",
    ),
    (
        "return address column",
        "The register whose rule gives the return address. It need not be a real register.",
    ),
    (
        "augmentation length",
        "How many bytes of augmentation data follow, so that a reader can skip what it does not know.",
    ),
    ("augmentation data", "Bytes that no known augmentation letter accounts for."),
    ("FDE encoding", "How this CIE's FDEs store their start: its width, and what it counts from."),
    ("LSDA encoding", "How this CIE's FDEs store the pointer to their exception table."),
    ("personality encoding", "How the pointer to the personality routine is stored."),
    (
        "personality",
        "The language's routine that decides, for each frame, whether it handles an exception.",
    ),
    ("start", "The address of the first instruction that the entry describes."),
    ("range", "How many bytes of code the entry describes."),
    ("LSDA pointer", "Where this function's exception table is."),
    ("padding", "Bytes that only fill the entry out to its size."),
    (
        "not decoded",
        "Bytes that could not be read. Their length is unknown, so nothing after them in the entry can be.",
    ),
];

const OPCODES: &[(&str, &str)] = &[
    (
        "advance_loc",
        "Ends the row, and starts a copy of it further on. The distance is in the opcode's low six bits.",
    ),
    (
        "advance_loc1",
        "Ends the row, and starts a copy of it further on, by a distance of one byte.",
    ),
    (
        "advance_loc2",
        "Ends the row, and starts a copy of it further on, by a distance of two bytes.",
    ),
    (
        "advance_loc4",
        "Ends the row, and starts a copy of it further on, by a distance of four bytes.",
    ),
    (
        "MIPS_advance_loc8",
        "Ends the row, and starts a copy of it further on, by a distance of eight bytes.",
    ),
    ("set_loc", "Ends the row, and starts a copy of it at the address given."),
    ("def_cfa", "The CFA is now this register plus this many bytes."),
    (
        "def_cfa_sf",
        "Like def_cfa, with a signed offset that is multiplied by the data alignment factor.",
    ),
    ("def_cfa_register", "The CFA now counts from this register. Its offset stays."),
    ("def_cfa_offset", "The CFA is now this many bytes from its register. The register stays."),
    (
        "def_cfa_offset_sf",
        "Like def_cfa_offset, with a signed offset that is multiplied by the data alignment factor.",
    ),
    ("def_cfa_expression", "The CFA is now whatever this small stack program computes."),
    (
        "LLVM_def_aspace_cfa",
        "Like def_cfa, and also names the address space that the stack is in, for GPUs.",
    ),
    (
        "LLVM_def_aspace_cfa_sf",
        "Like def_cfa_sf, and also names the address space that the stack is in, for GPUs.",
    ),
    (
        "offset",
        "The caller's value of this register is saved in memory at this distance from the CFA.",
    ),
    ("offset_extended", "Like offset, for a register whose number does not fit in six bits."),
    (
        "offset_extended_sf",
        "Like offset, with a signed operand, so that the slot can be on either side of the CFA.",
    ),
    (
        "GNU_negative_offset_extended",
        "Like offset, with the operand negated. It is older than offset_extended_sf.",
    ),
    (
        "val_offset",
        "The caller's value of this register is the CFA plus this offset. Nothing is loaded.",
    ),
    ("val_offset_sf", "Like val_offset, with a signed operand."),
    ("register", "The caller's value of the first register is now held in the second."),
    (
        "expression",
        "The register is saved at the address that this stack program computes, starting from the CFA.",
    ),
    (
        "val_expression",
        "The caller's value of the register is what this stack program computes, starting from the CFA.",
    ),
    (
        "undefined",
        "The caller's value of this register is lost. For the return address, it means that there is no caller.",
    ),
    ("same_value", "This register still holds the caller's value."),
    ("restore", "Gives this register back the rule that the CIE gave it, which is usually none."),
    ("restore_extended", "Like restore, for a register whose number does not fit in six bits."),
    (
        "remember_state",
        "Pushes a copy of every rule, the CFA's too. It usually comes before an epilogue in the middle of a function.",
    ),
    ("restore_state", "Pops the rules that remember_state pushed. The location does not change."),
    (
        "GNU_args_size",
        "How many bytes of outgoing arguments are on the stack, for a landing pad to pop. No rule changes.",
    ),
    (
        "AARCH64_negate_ra_state",
        "Flips whether the return address carries a pointer authentication code.",
    ),
    (
        "AARCH64_negate_ra_state_with_pc",
        "Flips whether the return address is signed, where the signature also takes in this PC.",
    ),
    (
        "GNU_window_save",
        "SPARC's register window has turned: the caller's sixteen window registers are at the CFA.",
    ),
    ("nop", "Does nothing. It pads the entry to a multiple of the address size."),
];

const SFRAME: &[(&str, &str)] = &[
    ("magic", "Marks the start of an SFrame unit, and shows its byte order."),
    (
        "flags",
        "Whether the FDEs are sorted, whether all code keeps a frame pointer, and what function starts count from.",
    ),
    ("ABI", "The CPU, which decides what an FRE's words mean."),
    ("fixed FP offset", "Where the frame pointer is saved in every row, if the ABI fixes that."),
    (
        "fixed RA offset",
        "Where the return address is in every row, if the ABI fixes that. FREs then leave it out.",
    ),
    ("auxiliary header length", "How many more bytes the header has."),
    ("auxiliary header", "Room for an ABI to add to the header. None does yet."),
    ("FDE count", "How many functions are listed."),
    ("FRE count", "How many rows are stored."),
    ("FRE area length", "The bytes that all the FREs take together."),
    ("FDE area offset", "Where the FDEs start, counted from the end of the header."),
    ("FRE area offset", "Where the FREs start, counted from the end of the header."),
    ("FRE offset", "Where this function's FREs start, counted from the start of the FRE area."),
    (
        "FDE info",
        "How wide each FRE's start is, whether the rows repeat in blocks, the signing key, and whether this is a signal frame.",
    ),
    (
        "FDE type",
        "Default FREs hold plain offsets. Flexible ones can name any register, and load from memory.",
    ),
    (
        "repeat size",
        "For a PLT: the size of the block of code that the rows describe, over and over.",
    ),
    (
        "FRE start",
        "Where this row starts, counted from the start of the function or of the repeated block.",
    ),
    (
        "FRE info",
        "The CFA's base register, how many words follow and how wide they are, and whether the return address is signed.",
    ),
    ("CFA offset", "The CFA is the base register plus this."),
    ("RA offset", "The return address is saved at this distance from the CFA."),
    ("FP offset", "The caller's frame pointer is saved at this distance from the CFA."),
    (
        "CFA rule",
        "A control word that names a register and says whether to load, then an offset. They give the CFA.",
    ),
    (
        "RA rule",
        "A control word and an offset that give the return address. A lone 0 means no rule.",
    ),
    (
        "FP rule",
        "A control word and an offset that give the caller's frame pointer. A lone 0 means no rule.",
    ),
];

const EHABI: &[(&str, &str)] = &[
    (
        "cantunwind",
        "No unwinding through this code: an exception that reaches it ends the program.",
    ),
    (
        "table pointer",
        "Where this function's opcodes are in .ARM.extab, as they do not fit in the index.",
    ),
    (
        "compact model",
        "Picks one of the standard personality routines: 0 has room for three opcodes, 1 and 2 for more.",
    ),
    ("word count", "How many more words of opcodes follow."),
    ("adjust vsp", "Moves the virtual stack pointer, which starts as sp, to undo an allocation."),
    ("set vsp", "Sets the virtual stack pointer from a register, usually the frame pointer."),
    ("pop", "Loads these registers upward from the virtual stack pointer, and moves it past them."),
    (
        "authentication modifier",
        "The return address was signed with the virtual stack pointer as it is now.",
    ),
    (
        "finish",
        "Ends the opcodes: sp takes the virtual stack pointer, and the caller's PC is lr unless pc was popped.",
    ),
    ("refuse", "Refuses to unwind this frame."),
];

const ORC: &[(&str, &str)] = &[
    (
        "ORC address",
        "Where this state starts to hold, counted from the field itself. It holds until the next address.",
    ),
    (
        "sp_offset",
        "Added to the base register to give the caller's stack pointer, which is the CFA.",
    ),
    ("bp_offset", "Where the caller's rbp is saved, counted from its own base."),
    (
        "registers and type",
        "The base of each of the two offsets, and whether the frame is from a call or an interrupt.",
    ),
];

const INDEX: &[(&str, &str)] = &[
    ("pointer encoding", "How the pointer to .eh_frame is stored."),
    ("count encoding", "How the number of FDEs is stored."),
    ("table encoding", "How each start and FDE address in the sorted table is stored."),
    (
        ".eh_frame pointer",
        "Where .eh_frame starts. A running program has no section headers to tell it.",
    ),
    ("FDE address", "Where the FDE for the function at that start is."),
];

const LSDA: &[(&str, &str)] = &[
    (
        "landing pad base encoding",
        "How the base of the landing pads is stored. If it is absent, they count from the function's start.",
    ),
    ("landing pad base", "The address that landing pads count from."),
    ("type encoding", "How the pointers to caught types are stored."),
    (
        "type table offset",
        "The distance to the end of the type table, whose entries are numbered backwards from there.",
    ),
    ("call site encoding", "How the offsets in each call site are stored."),
    ("call site table length", "The bytes that all the call sites take. The actions follow them."),
    (
        "call site start",
        "Where a range of calls that may throw starts. An exception outside every range ends the program.",
    ),
    ("call site length", "How many bytes of code the range has."),
    ("landing pad", "The code that takes over when an exception comes out of this range."),
    ("action", "The first action to try. With none, the landing pad only cleans up."),
    (
        "type filter",
        "Above 0, the number of a type to catch; 0, a cleanup; below 0, a list of the types that may pass.",
    ),
    ("next action", "The distance to the action to try if this one does not match."),
    ("type", "Points to the type_info of a caught type. A null pointer catches everything."),
    (
        "allowed type",
        "The number of a type that an exception specification lets through. 0 ends the list.",
    ),
];
