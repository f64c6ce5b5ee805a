# threaded moves its return address to a second stack, which r15 points to.
	.include "common.inc"

	function inner
	ret
	end inner

	function threaded
	sub r15, 8
	pop qword ptr [r15]
	.cfi_def_cfa_offset 0
	.cfi_escape 0x10, 16, 2, 0x7f, 0	# rip is at r15+0
	push 0x63
	.cfi_def_cfa_offset 8
	call inner
	mov rax, [r15]
	mov [rsp], rax
	.cfi_offset rip, -8
	add r15, 8
	ret
	end threaded

# The second stack lies in main's frame, so that the stack panel shows it.
	function main
	sub rsp, 24
	.cfi_def_cfa_offset 32
	lea r15, [rsp + 24]
	call threaded
	add rsp, 24
	.cfi_def_cfa_offset 8
	ret
	end main

	start
