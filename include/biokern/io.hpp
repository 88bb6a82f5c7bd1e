// Files in and out. docs/formats.md lists the forms that are read, and the refusals.
#pragma once

#include "biokern/io/array.hpp"
#include "biokern/io/read.hpp"
#include "biokern/io/sequences.hpp"
#include "biokern/io/write.hpp"
