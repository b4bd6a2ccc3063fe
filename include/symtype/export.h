/* SPDX-License-Identifier: MIT */
#ifndef SYMTYPE_EXPORT_H
#define SYMTYPE_EXPORT_H

/* Marks the public interface. All else in the library is hidden. */
#define SYMTYPE_EXPORT __attribute__((__visibility__("default")))

#endif
