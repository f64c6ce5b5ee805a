# main calls draw, which calls plot. erase and fill could have called plot too:
# erase has a frame as large as draw's, and fill one as large as draw's and main's together.
	.include "common.inc"

	function plot
	push rbx
	.cfi_def_cfa_offset 16
	.cfi_offset rbx, -16
	sub rsp, 16
	.cfi_def_cfa_offset 32
	mov ebx, 0x99
	mov [rsp], rbx
	add rsp, 16
	.cfi_def_cfa_offset 16
	pop rbx
	.cfi_def_cfa_offset 8
	.cfi_restore rbx
	ret
	end plot

	.macro plotter name, size
	function \name
	sub rsp, \size
	.cfi_def_cfa_offset \size + 8
	call plot
	add rsp, \size
	.cfi_def_cfa_offset 8
	ret
	end \name
	.endm

	plotter draw, 8
	plotter erase, 8
	plotter fill, 24

	function main
	push rbx
	.cfi_def_cfa_offset 16
	.cfi_offset rbx, -16
	mov ebx, 7
	call draw
	pop rbx
	.cfi_def_cfa_offset 8
	.cfi_restore rbx
	ret
	end main

	start
