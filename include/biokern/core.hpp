// What every method shares: the context, images and their geometry, errors, options and tables.
#pragma once

#include "biokern/core/context.hpp"
#include "biokern/core/error.hpp"
#include "biokern/core/geometry.hpp"
#include "biokern/core/image.hpp"
#include "biokern/core/options.hpp"
#include "biokern/core/table.hpp"
