# main, load, parse, hash and mix call each other in turn. All but hash keep a frame pointer.
	.include "common.inc"

	.macro open_frame name
	function \name
	push rbp
	.cfi_def_cfa_offset 16
	.cfi_offset rbp, -16
	mov rbp, rsp
	.cfi_def_cfa_register rbp
	.endm

	.macro close_frame name
	pop rbp
	.cfi_def_cfa rsp, 8
	.cfi_restore rbp
	ret
	end \name
	.endm

	open_frame mix
	push rbx
	.cfi_offset rbx, -24
	imul ebx, edi, 31
	mov eax, ebx
	pop rbx
	.cfi_restore rbx
	close_frame mix

	function hash
	push rbx
	.cfi_def_cfa_offset 16
	.cfi_offset rbx, -16
	mov ebx, 5
	mov edi, ebx
	call mix
	add eax, ebx
	pop rbx
	.cfi_def_cfa_offset 8
	.cfi_restore rbx
	ret
	end hash

	open_frame parse
	call hash
	close_frame parse

	open_frame load
	call parse
	close_frame load

	open_frame main
	call load
	close_frame main

# What the kernel's UNWIND_HINT_END_OF_STACK gives objtool.
	.pushsection .discard.unwind_hints, "a"
	.long .Lstart - .
	.short 0			# sp_offset
	.byte 0, 1, 0			# sp_reg, type, signal
	.balign 4
	.popsection
.Lstart:
	function _start
	.cfi_undefined rip
	xor ebp, ebp
	call main
	ud2				# objtool allows no system call, so there is no exit
	end _start
